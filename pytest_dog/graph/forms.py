"""The two file forms as people write them. The JSON Schema is generated from these.

They are pydantic's core schemas, not its models: to import and build those takes five times as
long, and nothing can start until a graph is read.
"""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any

from pydantic_core import CoreSchema, SchemaValidator
from pydantic_core import core_schema as core

from pytest_dog.graph.source import typed

ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$"

#: A mapping that fits its form. It has only the keys that were written.
Checked = dict[str, Any]


class Form:
    """The keys that one kind of mapping may have."""

    def __init__(self, name: str, about: str, keys: Mapping[str, core.TypedDictField]) -> None:
        self.keys = keys
        self.reference = core.definition_reference_schema(name)
        self.schema = core.typed_dict_schema(
            dict(keys), extra_behavior="forbid", ref=name, metadata=_described(about)
        )

    @cached_property
    def validator(self) -> SchemaValidator:
        inner = {INNER[key] for key in self.keys if key in INNER}
        # A verifier holds controls in its turn.
        definitions: list[CoreSchema] = [form.schema for form in {self, CONTROLS, *inner}]
        return SchemaValidator(core.definitions_schema(self.reference, definitions))


def _described(about: str) -> dict[str, Any]:
    return {"pydantic_js_updates": {"description": about}} if about else {}


def _required(schema: CoreSchema, about: str = "") -> core.TypedDictField:
    return core.typed_dict_field(schema, required=True, metadata=_described(about))


def _optional(schema: CoreSchema, about: str = "", *, null: bool = True) -> core.TypedDictField:
    schema = core.nullable_schema(schema) if null else schema
    return core.typed_dict_field(schema, required=False, metadata=_described(about))


def _one_of(*words: object) -> CoreSchema:
    return core.literal_schema(list(words))


def _later(*choices: CoreSchema) -> CoreSchema:
    """A member that is checked by itself, so that a mistake in it hides nothing in the others."""
    return core.no_info_plain_validator_function(
        lambda value: value, json_schema_input_schema=core.union_schema(list(choices))
    )


def _arguments(value: Any) -> Any:
    json.dumps(value := typed(value), allow_nan=False)
    return value


_STRING = core.str_schema()
_ID = core.str_schema(pattern=ID_PATTERN)
_TEXT = core.str_schema(strip_whitespace=True, min_length=1)
_TEXTS = core.no_info_before_validator_function(
    lambda value: [value] if isinstance(value, str) else value,
    core.list_schema(_TEXT),
    json_schema_input_schema=core.union_schema([_TEXT, core.list_schema(_TEXT)]),
)
_COUNT = core.no_info_before_validator_function(typed, core.int_schema(strict=True))
_ARGUMENTS = core.no_info_before_validator_function(_arguments, core.any_schema())
_FAILURE = _one_of("fatal", "tolerable", "degrade")
_CONSTRAINT = _one_of("hard", "soft")
_CHILDREN = core.dict_schema(
    values_schema=_later(core.definition_reference_schema("ShortGoal"), _STRING)
)
_EXPRESSION = core.definition_reference_schema("LongExpression")

CONTROLS = Form(
    "Controls",
    "Files with known answers. A judge that gets one wrong is not believed.",
    {
        "pass": _optional(_TEXTS, "Files that meet the instruction.", null=False),
        "fail": _optional(_TEXTS, "Files that do not.", null=False),
    },
)
_VERIFIER_KEYS = {
    "instruction": _optional(_TEXT, "The standard that a model judges by."),
    "script": _optional(_TEXT, "A script, Python check or built-in."),
    "args": _optional(_ARGUMENTS, "The script's arguments."),
    "context": _optional(_TEXTS, "Files to consult, but not to judge."),
    "judge": _optional(_TEXT, "The name of a judge in the settings."),
    "votes": _optional(_COUNT, "The most judgments to take a majority of."),
    "controls": _optional(CONTROLS.reference),
    "sample": _optional(core.bool_schema(), "Allow a pass on part of a large object.", null=False),
}

SHORT_GOAL = Form(
    "ShortGoal",
    "A goal. Its children inherit its target, context, judge and votes.",
    {
        **_VERIFIER_KEYS,
        "title": _optional(_STRING, "For people; it changes no verdict."),
        "target": _optional(_TEXTS, "Files, folders or globs, judged as one object."),
        "all": _optional(_CHILDREN, "Children that must all pass."),
        "any": _optional(_CHILDREN, "Children of which one must pass."),
        "not": _optional(_CHILDREN, "One child that must fail."),
        "atLeast": _optional(_COUNT, "How many of `of` must pass."),
        "of": _optional(_CHILDREN, "The children that `atLeast` counts."),
        "failure": _optional(_FAILURE, "What its failure does to its parent."),
        "degradeTo": _optional(_TEXT, "The sibling that stands in if it fails."),
        "constraint": _optional(_CONSTRAINT, "A soft goal only advises.", null=False),
        "dependsOn": _optional(_TEXTS, "Goals that settle before this one starts.", null=False),
        "each": _optional(_TEXTS, "Make a copy of this goal for each file."),
        "per": _optional(_one_of("section", "page"), "With `each`: for each part."),
        "use": _optional(_TEXT, "A graph file whose root becomes this goal."),
    },
)
SHORT_GRAPH = Form(
    "ShortGraph",
    "The short form. The top mapping is the goal `root`.",
    {
        **SHORT_GOAL.keys,
        "$schema": _optional(_STRING),
        "id": _optional(_ID, "By default, the file's name up to the first dot."),
    },
)

LONG_VERIFIER = Form(
    "LongVerifier",
    "What answers a goal.",
    {**_VERIFIER_KEYS, "mode": _required(_one_of("agentic", "programmatic"))},
)
LONG_EXPRESSION = Form(
    "LongExpression",
    "How a composite's children combine.",
    {
        "op": _required(_one_of("ref", "all", "any", "atLeast", "not")),
        "id": _optional(_STRING),
        "items": _optional(core.list_schema(_EXPRESSION)),
        "item": _optional(_EXPRESSION),
        "count": _optional(_COUNT),
    },
)
LONG_NODE = Form(
    "LongNode",
    "A goal.",
    {
        "kind": _required(_one_of("leaf", "composite")),
        "title": _optional(_STRING),
        "constraint": _required(_CONSTRAINT),
        "target": _optional(_TEXTS),
        "verifier": _optional(LONG_VERIFIER.reference),
        "completion": _optional(_EXPRESSION),
    },
)
LONG_EDGE = Form(
    "LongEdge",
    "How a child counts for a parent.",
    {
        "parent": _required(_STRING),
        "child": _required(_STRING),
        "required": _required(core.bool_schema()),
        "failure": _required(_FAILURE),
        "degradeTo": _optional(_STRING),
    },
)
LONG_DEPENDENCY = Form(
    "LongDependency",
    "One goal waits for another to settle.",
    {
        "source": _required(_STRING, "The goal that waits."),
        "target": _required(_STRING),
        "data": _optional(core.any_schema(), null=False),
    },
)
LONG_GRAPH = Form(
    "LongGraph",
    "The long form: DoG protocol 0.9.",
    {
        "$schema": _optional(_STRING),
        "schemaVersion": _required(_one_of("0.9", 0.9)),
        "id": _required(_ID),
        "title": _optional(_STRING),
        "root": _required(_STRING),
        "nodes": _required(core.dict_schema(values_schema=_later(LONG_NODE.reference))),
        "contains": _optional(core.list_schema(_later(LONG_EDGE.reference)), null=False),
        "dependsOn": _optional(core.list_schema(_later(LONG_DEPENDENCY.reference)), null=False),
    },
)

#: The form of what is under a key, where that is checked together with the mapping around it.
INNER = {
    "controls": CONTROLS,
    "verifier": LONG_VERIFIER,
    **dict.fromkeys(("completion", "items", "item"), LONG_EXPRESSION),
}


def json_schema() -> dict[str, Any]:
    from pydantic.json_schema import GenerateJsonSchema

    forms = (
        *(CONTROLS, SHORT_GOAL, SHORT_GRAPH),
        *(LONG_VERIFIER, LONG_EXPRESSION, LONG_NODE, LONG_EDGE, LONG_DEPENDENCY, LONG_GRAPH),
    )
    either = core.union_schema([SHORT_GRAPH.reference, LONG_GRAPH.reference])
    whole = core.definitions_schema(either, [form.schema for form in forms])
    return {
        "$schema": GenerateJsonSchema.schema_dialect,
        "title": "A pytest-dog graph",
        **GenerateJsonSchema().generate(whole),
    }
