// What a reader would trip over on the page as it is laid out now. With a `sheetHeight`, also at its page breaks.
({ smallest, sheetHeight }) => {
  const faults = new Set(), root = document.documentElement, range = document.createRange();
  const say = (fault, node) => faults.add(`${fault}: ${node.textContent.trim().replace(/\s+/g, " ").slice(0, 50)}`);
  const beyond = (box, frame) => box.left < frame.left - 1 || box.right > frame.right + 1;
  for (const details of document.querySelectorAll("details")) details.open = true;
  if (root.scrollWidth > root.clientWidth) faults.add(`scrolls sideways: ${root.scrollWidth} px`);

  const inCharts = new Map(), walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  for (let text; (text = walker.nextNode());) {
    const parent = text.parentElement;
    if (!text.data.trim() || !parent.checkVisibility()) continue;
    range.selectNode(text);
    const boxes = [...range.getClientRects()].filter((box) => box.width > 1);
    const scale = parent instanceof SVGElement ? Math.hypot(parent.getScreenCTM().a, parent.getScreenCTM().b) : 1;
    if (parseFloat(getComputedStyle(parent).fontSize) * scale < smallest) say("small text", text);
    if (/(?<![\w.])[-\u2212]0(\.0+)?(?![\d.,]*\d)/.test(text.data)) say("negative zero", text);
    if (boxes.some((box) => beyond(box, { left: 0, right: root.clientWidth }))) say("off the page", text);
    for (let frame = parent; frame !== document.body; frame = frame.parentElement) {
      const clips = getComputedStyle(frame).overflowX !== "visible" || frame.matches("td, th");
      if (clips && boxes.some((box) => beyond(box, frame.getBoundingClientRect()))) say("clipped", text);
    }
    const chart = parent.closest(".chart");
    if (chart) inCharts.set(chart, [...(inCharts.get(chart) ?? []), ...boxes.map((box) => [text, box])]);
  }

  const shared = (a, b, from, to) => Math.min(a[to], b[to]) - Math.max(a[from], b[from]);
  const overlap = (a, b) => shared(a, b, "left", "right") > 2 && shared(a, b, "top", "bottom") > 4;
  for (const [chart, texts] of inCharts) {
    const plots = [...chart.querySelectorAll(".panels svg")].map((svg) => svg.getBoundingClientRect());
    for (const [text, box] of texts) {
      if (texts.some(([other, its]) => other !== text && overlap(box, its))) say("labels collide", text);
      if (plots.some((plot) => overlap(box, plot))) say("label over a plot", text);
    }
  }
  // The test puts an image's smallest text, as a share of its width, at the end of its address.
  for (const image of document.images) {
    if (image.src.split("#")[1] * image.width < smallest) faults.add(`small text in an image: ${image.alt.slice(0, 50)}`);
  }

  if (sheetHeight) {  // Columns of a sheet's size break by the same rules as sheets do.
    const width = root.clientWidth;
    root.style.cssText = `columns: ${width}px; column-gap: 0; column-fill: auto; height: ${sheetHeight}px`;
    const sheets = (node) => [...node.getClientRects()].map((box) => Math.floor((box.left + 2) / width));
    for (const heading of document.querySelectorAll("h2, h3, figcaption")) {
      const after = heading.nextElementSibling;
      const first = after?.querySelector("figcaption, tbody tr, li, dt") ?? after;
      if (first?.checkVisibility() && sheets(first)[0] !== sheets(heading)[0]) say("stranded heading", heading);
    }
    for (const whole of document.querySelectorAll(".chart, tr")) if (new Set(sheets(whole)).size > 1) say("split", whole);
    root.style.cssText = "";
  }
  return [...faults];
}
