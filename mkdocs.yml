site_name: inktrace
site_description: Detect Alzheimer's disease from pen-tablet handwriting, and find out whether to believe the result
copyright: A research aid, not a diagnostic device. MIT licence.
# Links name files, so the built site also opens from a folder.
use_directory_urls: false
exclude_docs: /tools/
hooks: [docs/tools/hooks.py]
watch: [src, CHANGELOG.md]
extra_css: [assets/site.css]

nav:
  - Start: index.md
  - Tutorial: tutorial.md
  - How to:
      - Bring your data:
          - Folders and options: data.md
          - Labels and visits: labels.md
          - File formats: formats.md
          - Scans and photographs: pictures.md
          - Several tablets: devices.md
      - Check it:
          - The audit: audit.md
          - Review the recordings: review.md
          - Realign a table: realign.md
      - Analyse it:
          - Evaluate, and read the report: report.md
          - Describe a cohort: describe.md
          - Train and predict: models.md
          - A participant's page: participant.md
          - Plan a study: plan.md
          - Simulate a study: simulation.md
      - Record it:
          - The station: station.md
          - Protocols: protocols.md
          - Clocks and trails: clinic.md
      - Go further:
          - Use Python: api.md
          - Add features and methods: extending.md
          - Cores, S3 and clusters: clusters.md
  - Reference:
      - Commands: commands.md
      - Python functions: functions.md
      - Python classes: classes.md
      - Features: features.md
      - Lognormal analysis: lognormal.md
      - Methods: methods.md
      - What a command may replace: outputs.md
      - Architecture: architecture.md
      - Changelog: changelog.md
  - Evidence:
      - Results on real cohorts: results.md
      - Validation: validation.md
      - The DARWIN table: darwin.md
      - The stroke paper: stroke-paper.md
      - The spiral paper: spiral-paper.md
      - Speed and memory: performance.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  icon:
    logo: material/draw-pen
  favicon: assets/icon.svg
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
  features: [navigation.tabs, navigation.sections, navigation.footer, content.code.copy, search.highlight]

markdown_extensions:
  - md_in_html
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.superfences
  - toc:
      permalink: true
      toc_depth: 3
      # The anchors that Git hosts make.
      slugify: !!python/object/apply:pymdownx.slugs.slugify { kwds: { case: lower } }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            members_order: alphabetical
            merge_init_into_class: true
            separate_signature: true
            line_length: 80
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
