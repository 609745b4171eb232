"""Something that a `with` block starts and cleans up."""


class Running:
    """Subclasses have `start` and `close`. A start that fails is cleaned up too."""

    def __enter__(self):
        try:
            self.prepare()
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_):
        self.close()

    def prepare(self):
        """What comes before the first start."""
