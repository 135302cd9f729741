"""The command that starts the recording station."""

from typing import Annotated

from typer import Argument, Option

_TABLET = "A tablet over the network"


def serve(
    cohort: Annotated[str, Argument(metavar="COHORT", help="The folder to record into; made if new.")],
    model: Annotated[
        str | None, Option("--model", metavar="MODEL", help="Report on each person with this model.")
    ] = None,
    protocol: Annotated[
        str | None,
        Option(
            metavar="NAME|FILE",
            help="spiral, darwin, clinic or your own. Default: the cohort's protocol.toml, else spiral.",
        ),
    ] = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    network: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="This computer, as the tablet sees it.", rich_help_panel=_TABLET),
    ] = None,
    certificate: Annotated[
        str | None,
        Option(metavar="FILE", help="A PEM certificate for it; made if new.", rich_help_panel=_TABLET),
    ] = None,
    key: Annotated[
        str | None, Option(metavar="FILE", help="The certificate's key.", rich_help_panel=_TABLET)
    ] = None,
) -> None:
    """Record participants with a pen, in a browser."""
    from inktrace import station

    station.serve(
        cohort, model, protocol=protocol, port=port, network=network, certificate=certificate, key=key
    )
