"""Write docs/commands.md from the commands' own help."""

import re
from pathlib import Path
from typing import Any

import typer.main

from sklearn_prosody.cli.app import app

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
HEAD = """\
<!-- tools/write_command_reference.py writes this page. Edit the help in cli/, and run it. -->

# Commands

This page lists every command and option. `sklearn-prosody COMMAND --help` prints the same.
If you are new to them, start with the [tutorial](tutorial.md).
"""


def as_text(help_text: str | None) -> str:
    """One line of Markdown that shows the help as it was typed, with options set as code."""
    escaped = re.sub(r"([\\*<|\[])", r"\\\1", " ".join((help_text or "").split()))
    return re.sub(r"(?<![\w`-])--[a-z][a-z-]*( [a-z]+(?=\.))?", r"`\g<0>`", escaped)


def is_option(parameter: Any) -> bool:
    return parameter.opts[0].startswith("-")


def spelling(parameter: Any) -> str:
    if not is_option(parameter):
        return parameter.metavar or parameter.name.upper()
    *others, last = sorted(parameter.opts, key=len) + parameter.secondary_opts
    # A bar would end the cell of the table.
    value = parameter.metavar.replace("|", "/") if parameter.metavar else ""
    return ", ".join([*others, f"{last} {value}".strip()])


def default(parameter: Any) -> str:
    if parameter.required:
        return "Required"
    if is_option(parameter) and parameter.secondary_opts:
        return f"`{(parameter.opts if parameter.default else parameter.secondary_opts)[0]}`"
    if parameter.default is None or parameter.default is False:
        return ""
    return f"`{parameter.default}`"


def section(name: str, command: Any) -> list[str]:
    arguments = [spelling(p) for p in command.params if not is_option(p)]
    needed = [f"{min(p.opts, key=len)} …" for p in command.params if is_option(p) and p.required]
    usage = " ".join(["sklearn-prosody", name, *arguments, *needed])
    lines = [f"## {name}", "", as_text(command.help), "", "```text", usage, "```", ""]
    parameters = sorted(command.params, key=is_option)
    rows = [f"| `{spelling(p)}` | {as_text(p.help)} | {default(p)} |" for p in parameters]
    header = ["| Argument or option | Meaning | Default |", "|---|---|---|"]
    return [*lines, *header, *rows, ""] if rows else lines


def page() -> str:
    commands = typer.main.get_command(app).commands
    lines = [HEAD, "| Command | What it does |", "|---|---|"]
    for name, command in commands.items():
        summary = command.help.split("\n\n")[0]
        lines.append(f"| [`{name}`](#{name}) | {as_text(summary)} |")
    lines.append("")
    for name, command in commands.items():
        lines += section(name, command)
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
