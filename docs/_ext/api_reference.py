"""Directives that write the API reference from the OpenAPI document, the versions and the error table."""

import json
import re
from itertools import groupby

from sphinx.util.docutils import SphinxDirective

from placement.api import errors, openapi
from placement.api.routes import OPERATIONS
from placement.api.versions import OLDEST, Feature

DOCUMENT = openapi.document(OPERATIONS)

_LIMITS = {
    "minimum": "at least {}",
    "exclusiveMinimum": "above {}",
    "maximum": "at most {}",
    "maxLength": "up to {} characters",
    "maxItems": "up to {} items",
    "maxProperties": "up to {} entries",
    "pattern": "matching ``{}``",
}


def operations():
    by_tag = {}
    for path, methods in DOCUMENT["paths"].items():
        for method, operation in methods.items():
            by_tag.setdefault(operation["tags"][0], []).append((f"{method.upper()} {path}", operation))
    for tag, listed in by_tag.items():
        yield from _heading(tag.replace("_", " ").capitalize(), "-")
        for title, operation in listed:
            yield from _heading(title, "~")
            yield from _operation(operation)


def microversions():
    rows = [(OLDEST.text, "Providers, inventories, usages and allocations.")]
    for version, features in groupby(Feature, lambda feature: feature.version):
        rows.append((version, " ".join(_prose(feature.summary) for feature in features)))
    return _table(("Version", "What it adds"), rows)


def error_codes():
    rows = [
        (f"``{code}``", status or "any", feature.version, _prose(meaning))
        for code, status, feature, meaning in errors.list_codes()
    ]
    return _table(("Code", "Status", "Since", "Meaning"), rows)


def _operation(operation):
    since, responses = operation["x-since"], operation["responses"]
    successes = [status for status in responses if status.startswith("2")]
    rule = operation.get("x-policy-rule")
    yield from (_prose(f"{operation['summary']} {operation['description']}"), "")
    yield f":Since: {since}"
    yield f":Policy: ``{rule}``" if rule else ":Policy: none, and it needs no token"
    yield from (f":Success: {' or '.join(successes)}", "")
    parameters = [
        _row(f"``{one['name']}``", one["schema"] | one, one["required"], since)
        for one in operation["parameters"]
        if one["in"] != "header"
    ]
    yield from _fields_table("Parameter", parameters)
    for heading, part in (("Body", operation.get("requestBody", {})), ("Answer", responses[successes[0]])):
        for content in part.get("content", {}).values():
            yield from _fields_table(heading, list(_fields(content["schema"], "", since)))


def _fields(schema, path, since):
    """A row for each field, however deep. A field is no older than what holds it."""
    schema = _resolved(schema)
    for choice in schema.get("anyOf", ()):
        yield from _fields(choice, path, since)
    if "items" in schema:
        yield from _fields(schema["items"], f"{path}[]", since)
    if isinstance(values := schema.get("additionalProperties"), dict):
        key = "{uuid}" if schema.get("propertyNames", {}).get("format") == "uuid" else "{name}"
        yield from _fields(values, f"{path}.{key}", since)
    for name, field in schema.get("properties", {}).items():
        inner = f"{path}.{name}".removeprefix(".")
        yield _row(f"``{inner}``", field, name in schema.get("required", ()), since)
        yield from _fields(field, inner, _later(since, field))


def _row(name, schema, is_required, since):
    notes = [text.format(schema[key]) for key, text in _LIMITS.items() if key in schema]
    notes += [f"by default ``{json.dumps(schema['default'])}``"] if "default" in schema else []
    limits = re.sub("^.", lambda first: first[0].upper(), ", ".join(notes) + ".") if notes else ""
    kind = _type(schema) + ("" if is_required else ", optional")
    return name, kind, _later(since, schema), f"{_prose(schema.get('description', ''))} {limits}".strip()


def _type(schema):
    schema = _resolved(schema)
    if "anyOf" in schema:
        return " or ".join(map(_type, schema["anyOf"]))
    if "enum" in schema:
        return " or ".join(f"``{value}``" for value in schema["enum"])
    if "items" in schema:
        return f"list of {_type(schema['items'])}"
    if isinstance(values := schema.get("additionalProperties"), dict):
        return f"map to {_type(values)}"
    return schema.get("format") or schema.get("type", "any")


def _resolved(schema):
    if "$ref" not in schema:
        return schema
    return DOCUMENT["components"]["schemas"][schema["$ref"].rpartition("/")[2]]


def _later(since, schema):
    return max(since, schema.get("x-since", since), key=lambda version: int(version.partition(".")[2]))


def _prose(text):
    """Descriptions are Markdown with no markup but `code`."""
    parts = " ".join(text.split()).split("`")
    return "".join(f"``{part}``" if n % 2 else re.sub(r"([*_|])", r"\\\1", part) for n, part in enumerate(parts))


def _heading(text, rule):
    return text, rule * len(text), ""


def _fields_table(heading, rows):
    return _table((heading, "Type", "Since", "Notes"), rows) if rows else ()


def _table(headings, rows):
    yield from (".. list-table::", "   :header-rows: 1", "")
    for first, *rest in (headings, *rows):
        yield f"   * - {first}"
        yield from (f"     - {cell}" for cell in rest)
    yield ""


def _directive(write):
    class Generated(SphinxDirective):
        def run(self):
            self.env.note_reread()
            return self.parse_text_to_nodes("\n".join(write()), allow_section_headings=True)

    return Generated


def setup(app):
    app.add_directive("api-operations", _directive(operations))
    app.add_directive("api-microversions", _directive(microversions))
    app.add_directive("api-error-codes", _directive(error_codes))
    return {"parallel_read_safe": True}
