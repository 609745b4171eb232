"""Drawing the API's answers: in colour on a terminal, and as plain lines anywhere else."""

import sys

from rich.console import Console, Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text
from rich.tree import Tree

from placement.api.errors import one_line
from placement.api.handlers.overview import Capacity
from placement.api.handlers.providers import ExpandedProvider, Host
from placement.objects.explain.explanation import Explanation

_BAR_WIDTH = 20
_UNWRAPPED = 100_000


def host(answer: Host) -> None:
    nodes = {one.uuid: Tree(_provider(one), guide_style="dim") for one in answer.resource_providers}
    for provider in answer.resource_providers:
        if provider.parent_provider_uuid:
            nodes[provider.parent_provider_uuid].children.append(nodes[provider.uuid])
    parts: list[RenderableType] = [nodes[str(answer.resource_providers[0].root_provider_uuid)]]
    if answer.pools:
        pools = Tree(_text("Linked pools", "bold"), guide_style="dim")
        pools.children += [Tree(_provider(pool)) for pool in answer.pools]
        parts += ["", pools]
    _print(*parts)


def capacity(answer: Capacity) -> None:
    table = _table(_name("Class"), "", *map(_number, ("Use", "Used", "Capacity", "Free", "Largest", "Providers")))
    for name, total in answer.resources.items():
        numbers = (total.used, total.capacity, total.free, total.largest_free, total.providers)
        table.add_row(_text(name), *_use(total.used, total.capacity), *map(str, numbers))
    _print(table if answer.resources else "No inventories were found.")


def funnel(answer: Explanation) -> None:
    table = _table(_name("Filter"), "", _number("Trees"), _number("Lost"))
    before = answer.trees
    table.add_row("all trees", _bar(before, answer.trees, "cyan"), str(before))
    for step in answer.steps:
        lost, before = before - step.remaining, step.remaining
        label = _text(step.filter, "bold red" if lost and not before else "")
        table.add_row(label, _bar(before, answer.trees, "cyan"), str(before), str(lost or ""))
    _print(table, "", _text(answer.message))


def _provider(provider: ExpandedProvider) -> Group:
    lines: list[RenderableType] = [Text.assemble(_text(provider.name, "bold"), (f"  {provider.uuid}", "dim"))]
    if provider.inventories and provider.usages:
        table = _table(_name(""), "", _number(""), _number(""))
        table.show_header = False
        for name, spec in sorted(provider.inventories.items()):
            used = provider.usages[name]
            table.add_row(_text(name), *_use(used, spec.capacity), f"{used} / {spec.capacity}")
        lines.append(table)
    for heading, names in (("traits", provider.traits), ("aggregates", provider.aggregates)):
        if names:
            lines.append(Text.assemble((f"{heading}: ", "dim"), Text(", ").join(map(_text, names))))
    return Group(*lines)


def _use(used: int, capacity: int) -> tuple[ProgressBar, str]:
    if not capacity:
        return _bar(used, used, "red"), "over" if used else "-"
    share = used / capacity
    return _bar(used, capacity, "red" if share >= 0.9 else "yellow" if share >= 0.7 else "green"), f"{share:.0%}"


def _bar(part: int, whole: int, colour: str) -> ProgressBar:
    return ProgressBar(whole or 1, part, _BAR_WIDTH, complete_style=colour, finished_style=colour)


def _table(*columns: Column | str) -> Table:
    return Table(*columns, box=None, pad_edge=False)


def _name(heading: str) -> Column:
    return Column(heading, overflow="fold")


def _number(heading: str) -> Column:
    return Column(heading, justify="right", no_wrap=True, overflow="fold")


def _text(text: str, style: str = "") -> Text:
    return Text(one_line(text), style)


def _print(*parts: RenderableType) -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    is_piped = not sys.stdout.isatty()
    console = Console(highlight=False, force_terminal=not is_piped, width=_UNWRAPPED if is_piped else None)
    with console.capture() as captured:
        console.print(Group(*parts))
    print(*(line.rstrip() for line in captured.get().splitlines()), sep="\n")
