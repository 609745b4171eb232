def two_ends(candidate, context):
    """Send batch to the newest hosts, and every other workload to the oldest."""
    oldness = 1 / candidate.host.id
    return 1 - oldness if context.workload == "batch" else oldness


def fill_up(batch):
    """Rank once, and fill each host before going on to the next."""
    for first in list(batch.ranked()):
        while candidate := batch.again(first):
            yield candidate
