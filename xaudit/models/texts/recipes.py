"""The models of texts that a config can name."""

from dataclasses import replace
from typing import Annotated, Any

from xaudit.bench.config import Entries
from xaudit.bench.parameters import Count, ExistingPath, Positive, Schema, Seed, Share
from xaudit.bench.registry import model
from xaudit.bench.sources import Adaptable, Dataset, ModelSource, Outputs, Workspace
from xaudit.models.fingerprints import fingerprint


class Schooling(Schema):
    train: Entries = []  # datasets to learn in turn; by default the part that is not held out
    epochs: Count = 8  # of each
    tokens: Count = 100
    dimensions: Count = 300
    states: Count = 64
    vectors: ExistingPath | None = None  # in GloVe's text format
    zeroed: str | None = None  # a pattern for the words whose vectors stay zero
    learning_rate: Positive = 0.002
    seed: Seed | None = None  # by default the run's


@model()
def bilstm(workspace: Workspace, **settings: Annotated[Any, Schooling]) -> Adaptable:
    """A bidirectional LSTM over words, trained with Lightning on one or more datasets in turn."""

    def bind(data: Dataset) -> tuple[Dataset, ModelSource]:
        from xaudit.models.texts.schooling import schooled

        return schooled(Schooling.model_construct(**settings), data, workspace)

    return Adaptable(["text"], bind)


@model()
def huggingface(
    workspace: Workspace,
    *,
    model: str,
    tokens: Count | None = None,
    classes: list[str] | None = None,
    outputs: Outputs | None = None,
    threshold: Share | None = None,
) -> Adaptable:
    """A Hugging Face sequence classifier, by its name on the hub or its folder."""
    from xaudit.models.texts.transformer import bound_transformer, load_classifier, load_tokenizer

    name = str(folder) if (folder := workspace.base / model).is_dir() else model
    network, tokenizer = load_classifier(name), load_tokenizer(name)

    def bind(data: Dataset) -> tuple[Dataset, ModelSource]:
        data, source = bound_transformer(network, tokenizer, data, tokens)
        return data, replace(
            source,
            fingerprint=fingerprint(source.network),  # type: ignore[arg-type]
            classes=classes or source.classes,
            outputs=outputs or source.outputs,
            threshold=threshold,
        )

    return Adaptable(["text"], bind)
