"""Drawing the commands' answers: in colour on a terminal, and as plain lines anywhere else."""

import sys
from collections import Counter

from rich.console import Console, Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Column, Table
from rich.text import Text
from rich.tree import Tree

from placement.api.descriptions import ExpandedProvider, Host
from placement.api.errors import one_line
from placement.objects.explain.explanation import Explanation
from placement.services.capacity import Report
from placement.services.remove import Amounts, Removal
from placement.services.trouble import Host as TroubledHost
from placement.services.trouble import Trouble, Worst

_BAR_WIDTH = 20
_UNWRAPPED = 100_000


def host(answer: Host) -> None:
    nodes = {one.uuid: Tree(_provider(one), guide_style="dim") for one in answer.resource_providers}
    for provider in answer.resource_providers:
        if provider.parent_provider_uuid:
            nodes[provider.parent_provider_uuid].children.append(nodes[provider.uuid])
    parts: list[RenderableType] = [nodes[str(answer.resource_providers[0].root_provider_uuid)]]
    if answer.pools:
        pools = Tree(text("Linked pools", "bold"), guide_style="dim")
        pools.children += [Tree(_provider(pool)) for pool in answer.pools]
        parts += ["", pools]
    put(*parts)


def capacity(answer: Report) -> None:
    rows = table(name("Class"), "", *map(number, ("Use", "Used", "Capacity", "Free", "Largest", "Providers")))
    for key, total in answer.resources.items():
        numbers = (total.used, total.capacity, total.free, total.largest_free, total.providers)
        rows.add_row(text(key), *use(total.used, total.capacity), *map(str, numbers))
    pools = table(name("Pool"), name("Class"), "", *map(number, ("Use", "Used", "Capacity")), "Counted above")
    for pool in answer.pools or ():
        for key, one in pool.resources.items():
            cells = *use(one.used, one.capacity), str(one.used), str(one.capacity), "yes" if pool.in_totals else "no"
            pools.add_row(text(pool.name), text(key), *cells)
    put(rows if answer.resources else "No inventories were found.", *(("", pools) if pools.rows else ()))


def trouble(answer: Trouble) -> None:
    fullest = table(name("Host"), name("Fullest class"), "", number("Use"), name("Other classes"))
    for one in answer.fullest.hosts:
        shares = {key: total.used / total.capacity for key, total in one.resources.items() if total.capacity}
        first, *others = sorted(shares, key=lambda key: -shares[key])
        total, rest = one.resources[first], ", ".join(f"{key} {shares[key]:.0%}" for key in others)
        fullest.add_row(_host_name(one), text(first), *use(total.used, total.capacity), text(rest))
    over = table(name("Host"), name("Provider"), name("Class"), number("Used"), number("Capacity"))
    for one in answer.overcommitted.hosts:
        for excess in one.overcommitted:
            names = text(excess.provider), text(excess.resource_class)
            over.add_row(_host_name(one), *names, text(str(excess.used), "red"), str(excess.capacity))
    stranded = table(name("Host"), name("Exhausted"), name("Still free"))
    for one in answer.stranded.hosts:
        free = ", ".join(f"{key} {one.resources[key].free} of {one.resources[key].capacity}" for key in one.plentiful)
        stranded.add_row(_host_name(one), text(", ".join(one.exhausted), "red"), text(free))
    put(
        _section("Fullest", answer.fullest, fullest),
        "",
        _section("Over-committed", answer.overcommitted, over),
        "",
        _section("Stranded capacity", answer.stranded, stranded),
    )


def removal(answer: Removal) -> None:
    members = table(name("Provider"), "UUID")
    for member in answer.resource_providers:
        members.add_row(text(member.name), member.uuid)
    holders = table(Column("Consumer", no_wrap=True), name("Project"), name("Releases"), name("Keeps elsewhere"))
    for holder in answer.consumers:
        holders.add_row(holder.uuid, text(holder.project_id), _in_all(holder.releases), _in_all(holder.keeps))
    outcome = f"Removed {answer.host.name}." if answer.removed else "All this would go. Nothing was changed."
    put(members, *(("", holders) if holders.rows else ()), "", text(outcome, "bold"))


def funnel(answer: Explanation) -> None:
    rows = table(name("Filter"), "", number("Trees"), number("Lost"))
    before = answer.trees
    rows.add_row("all trees", bar(before, answer.trees, "cyan"), str(before))
    for step in answer.steps:
        lost, before = before - step.remaining, step.remaining
        label = text(step.filter, "bold red" if lost and not before else "")
        rows.add_row(label, bar(before, answer.trees, "cyan"), str(before), str(lost or ""))
    put(rows, "", text(answer.message))


def _host_name(host: TroubledHost) -> Text:
    return Text.assemble(text(host.name), (" (pool)" if host.is_pool else "", "dim"))


def _section(title: str, worst: Worst, rows: Table) -> Group:
    shown = f"{len(worst.hosts)} of " if len(worst.hosts) < worst.count else ""
    heading = text(f"{title}: {shown}{worst.count or 'none'}", "bold")
    return Group(heading, rows) if worst.count else Group(heading)


def _in_all(amounts: Amounts) -> Text:
    totals = sum(map(Counter, amounts.values()), Counter[str]())
    return text(",".join(f"{key}:{amount}" for key, amount in sorted(totals.items())))


def _provider(provider: ExpandedProvider) -> Group:
    lines: list[RenderableType] = [Text.assemble(text(provider.name, "bold"), (f"  {provider.uuid}", "dim"))]
    if provider.inventories and provider.usages:
        rows = table(name(""), "", number(""), number(""))
        rows.show_header = False
        for key, spec in sorted(provider.inventories.items()):
            used = provider.usages[key]
            rows.add_row(text(key), *use(used, spec.capacity), f"{used} / {spec.capacity}")
        lines.append(rows)
    for heading, names in (("traits", provider.traits), ("aggregates", provider.aggregates)):
        if names:
            lines.append(Text.assemble((f"{heading}: ", "dim"), Text(", ").join(map(text, names))))
    return Group(*lines)


def use(used: int, capacity: int) -> tuple[ProgressBar, str]:
    if not capacity:
        return bar(used, used, "red"), "over" if used else "-"
    share = used / capacity
    return bar(used, capacity, "red" if share >= 0.9 else "yellow" if share >= 0.7 else "green"), f"{share:.0%}"


def bar(part: int, whole: int, colour: str) -> ProgressBar:
    return ProgressBar(whole or 1, part, _BAR_WIDTH, complete_style=colour, finished_style=colour)


def table(*columns: Column | str) -> Table:
    return Table(*columns, box=None, pad_edge=False)


def name(heading: str) -> Column:
    return Column(heading, overflow="fold")


def number(heading: str) -> Column:
    return Column(heading, justify="right", no_wrap=True, overflow="fold")


def text(words: str, style: str = "") -> Text:
    return Text(one_line(words), style)


def put(*parts: RenderableType) -> None:
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    is_piped = not sys.stdout.isatty()
    console = Console(highlight=False, force_terminal=not is_piped, width=_UNWRAPPED if is_piped else None)
    with console.capture() as captured:
        console.print(Group(*parts))
    print(*(line.rstrip() for line in captured.get().splitlines()), sep="\n")
