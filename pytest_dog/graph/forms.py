"""The two file forms as people write them. `dog schema` is generated from these models.

Children, nodes and edges skip validation here. The compilers check each by itself, so that a
mistake in one hides nothing in the others.
"""

import json
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SkipValidation,
    StrictInt,
    StringConstraints,
    TypeAdapter,
)
from pydantic.alias_generators import to_camel
from pydantic.json_schema import GenerateJsonSchema

from pytest_dog.graph.source import typed

ID_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9._:-]{0,127}$"


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _json(value: Any) -> Any:
    json.dumps(value := typed(value), allow_nan=False)
    return value


Id = Annotated[str, StringConstraints(pattern=ID_PATTERN)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Texts = Annotated[list[Text], BeforeValidator(_listed, json_schema_input_type=Text | list[Text])]
Count = Annotated[StrictInt, BeforeValidator(typed)]
Votes = Annotated[StrictInt, Field(ge=1), BeforeValidator(typed)]
Arguments = Annotated[Any, BeforeValidator(_json)]
Failure = Literal["fatal", "tolerable", "degrade"]
Constraint = Literal["hard", "soft"]
Children = dict[str, SkipValidation["ShortGoal | str"]]


def _key(name: str, _field: object = None) -> str:
    return to_camel(name.removesuffix("_"))


class Form(BaseModel):
    """One kind of mapping in a graph file. It takes no other keys than its fields."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, alias_generator=_key, field_title_generator=_key
    )

    def written(self) -> dict[str, Any]:
        """The values of the keys that the file gives, null ones too."""
        fields = type(self).model_fields
        return {str(fields[name].alias): getattr(self, name) for name in self.model_fields_set}


class Controls(Form):
    """Files with known answers. A judge that gets one wrong is not believed."""

    pass_: Texts = Field([], description="Files that meet the instruction.")
    fail: Texts = Field([], description="Files that do not.")


class VerifierForm(Form):
    """The keys of a verifier, which are the same in both forms."""

    instruction: Text | None = Field(None, description="The standard that a model judges by.")
    script: Text | None = Field(None, description="A script, Python check or built-in.")
    args: Arguments = Field(None, description="The script's arguments.")
    context: Texts | None = Field(
        None,
        description="Files to consult, but not to judge. Under `each`, <path>, <name> and <stem> "
        "stand for the copy's file.",
    )
    judge: Text | None = Field(None, description="The name of a judge in the settings.")
    votes: Votes | None = Field(None, description="The most judgments to take a majority of.")
    controls: Controls | None = None
    sample: bool = Field(False, description="Allow a pass on part of a large object.")


class ShortGoal(VerifierForm):
    """A goal. Its children inherit its target, context, judge and votes."""

    title: str | None = Field(None, description="For people; it changes no verdict.")
    target: Texts | None = Field(None, description="Files, folders or globs, judged as one object.")
    all: Children | None = Field(None, description="Children that must all pass.")
    any: Children | None = Field(None, description="Children of which one must pass.")
    not_: Children | None = Field(None, description="One child that must fail.")
    at_least: Count | None = Field(None, description="How many of `of` must pass.")
    of: Children | None = Field(None, description="The children that `atLeast` counts.")
    failure: Failure | None = Field(None, description="What its failure does to its parent.")
    degrade_to: Text | None = Field(None, description="The sibling that stands in if it fails.")
    constraint: Constraint = Field("hard", description="A soft goal only advises.")
    depends_on: Texts = Field([], description="Goals that settle before this one starts.")
    each: Texts | None = Field(None, description="Make a copy of this goal for each file.")
    per: Literal["section", "page"] | None = Field(None, description="With `each`: for each part.")
    use: Text | None = Field(None, description="A graph file whose root becomes this goal.")


class ShortGraph(ShortGoal):
    """The short form. The top mapping is the goal `root`."""

    schema_: str | None = Field(None, alias="$schema")
    id: Id | None = Field(None, description="By default, the file's name up to the first dot.")


class LongVerifier(VerifierForm):
    """What answers a goal."""

    mode: Literal["agentic", "programmatic"]


class LongExpression(Form):
    """How a composite's children combine."""

    op: Literal["ref", "all", "any", "atLeast", "not"]
    id: str | None = None
    items: list["LongExpression"] | None = None
    item: "LongExpression | None" = None
    count: Count | None = None


class LongNode(Form):
    """A goal."""

    kind: Literal["leaf", "composite"]
    title: str | None = None
    constraint: Constraint
    target: Texts | None = None
    verifier: LongVerifier | None = None
    completion: LongExpression | None = None


class LongEdge(Form):
    """How a child counts for a parent."""

    parent: str
    child: str
    required: bool
    failure: Failure
    degrade_to: str | None = None


class LongDependency(Form):
    """One goal waits for another to settle."""

    source: str = Field(description="The goal that waits.")
    target: str
    data: Any = None


class LongGraph(Form):
    """The long form: DoG protocol 0.9."""

    schema_: str | None = Field(None, alias="$schema")
    schema_version: Literal["0.9", 0.9]  # type: ignore[valid-type]
    id: Id
    title: str | None = None
    root: str
    nodes: dict[str, SkipValidation[LongNode]]
    contains: list[SkipValidation[LongEdge]] = []
    depends_on: list[SkipValidation[LongDependency]] = []


def json_schema() -> dict[str, Any]:
    either = TypeAdapter[Form](ShortGraph | LongGraph).json_schema()
    return {"$schema": GenerateJsonSchema.schema_dialect, "title": "A pytest-dog graph", **either}
