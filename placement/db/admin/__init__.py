"""The schema, checks of the data, import and export."""
