"""The options of the commands that draw figures."""

from typing import Annotated, Any

from typer import Option


def figure_options(
    figure_width: Annotated[
        float | None, Option(metavar="MM", help="The width of the figure files, in millimetres.")
    ] = None,
    colour: Annotated[
        bool, Option("--colour/--no-colour", help="Draw in colour, or in black and grey.")
    ] = True,
    font: Annotated[str | None, Option(help="The figures' font, such as Arial.")] = None,
    font_size: Annotated[float, Option(help="Its size in the figure files, in points.")] = 9,
    rename: Annotated[
        list[str] | None,
        Option(metavar="OLD=NEW", help="Your own name for one in the figures. Repeat it for more."),
    ] = None,
) -> Any:
    from ..plotting.style import FigureStyle

    names = {}
    for pair in rename or []:
        old, equals, new = pair.partition("=")
        if not (old and equals):
            raise ValueError(f"--rename takes OLD=NEW, as in --rename q=Question; got {pair!r}.")
        names[old] = new
    return FigureStyle(figure_width, colour, font_size, font, names)
