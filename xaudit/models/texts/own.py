"""The user's own model of texts: a transformer with its tokenizer, or a function of strings."""

from typing import Any

from xaudit.bench.errors import InputError
from xaudit.bench.modalities.text import Texts
from xaudit.bench.sources import Dataset, ModelSource


def bound_to_texts(model: Any, data: Dataset) -> tuple[Dataset, ModelSource]:
    assert isinstance(data.modality, Texts)
    if hasattr(model, "tokenizer") and hasattr(model, "model"):  # a pipeline of transformers
        model = model.model, model.tokenizer
    if isinstance(model, tuple) or hasattr(model, "save_pretrained"):
        from xaudit.models.texts.transformer import bound_transformer, load_tokenizer

        pair = model if isinstance(model, tuple) else (model, load_tokenizer(model.name_or_path))
        return bound_transformer(*pair, data)  # type: ignore[call-arg]
    outputs, classes = None, None
    if hasattr(model, "get_params"):  # such as a pipeline of a vectoriser and a classifier
        from xaudit.models.tables.estimators import class_list, scorer

        classes, (model, outputs) = class_list(model), scorer(model)
    elif not callable(model):
        raise InputError("for texts it must be a transformer, an estimator or a function")
    decode = data.modality.lexicon.decode
    return data, ModelSource(lambda rows: model(decode(rows)), outputs=outputs, classes=classes)
