import re


def words(output):
    """Each line without its bars and guides."""
    return [" ".join(re.sub("[^ -~]", " ", line).split()) for line in output.splitlines()]
