"""Attention rollout, against the product of the matrices that the models themselves report."""

import numpy as np
import pytest
import timm
import torch
import torch.nn.functional as F
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from torch.testing import assert_close

import xaudit
from tests.helpers import images, maps_of
from tests.methods.architectures import member


def rolled_out(attentions):
    """B×T×T from each layer's B×heads×T×T."""
    product = identity = torch.eye(attentions[0].shape[-1])
    for attention in attentions:
        product = (attention.detach().mean(1) + identity) / 2 @ product
    return product


def on_pixels(shares, inputs):
    grid = inputs.shape[2] // 16, inputs.shape[3] // 16
    coarse = shares[:, -grid[0] * grid[1] :].unflatten(1, (1, *grid))
    return F.interpolate(coarse, inputs.shape[2:], mode="bilinear")[:, 0]


@pytest.mark.parametrize("way", ["sdpa", "eager"])
def test_a_hugging_face_vit(way):
    model, inputs = member("hf vit")
    model.set_attn_implementation(way)
    found = maps_of(model, inputs, "attention_rollout")
    model.set_attn_implementation("eager")
    product = rolled_out(model(inputs, output_attentions=True).attentions)
    assert_close(found, on_pixels(product[:, 0], inputs))


def test_a_torchvision_vit_even_with_a_head_of_zeros():
    (model, inputs), attentions = member("torchvision vit"), []
    model.heads.head.weight.data.zero_()
    found = maps_of(model, inputs, "attention_rollout")
    tokens = torch.cat([model.class_token.expand(2, -1, -1), model._process_input(inputs)], 1)
    tokens = tokens + model.encoder.pos_embedding
    for block in model.encoder.layers:
        attentions.append(block.self_attention(*[block.ln_1(tokens)] * 3)[1][:, None])
        tokens = block(tokens)
    assert_close(found, on_pixels(rolled_out(attentions)[:, 0], inputs))


@pytest.mark.parametrize(
    ("name", "settings", "read"),
    [
        ("vit_tiny_patch16_224", {"reg_tokens": 2}, slice(1)),
        ("vit_tiny_patch16_224", {"global_pool": "avg"}, slice(1, None)),
        ("deit_tiny_distilled_patch16_224", {}, slice(2)),
    ],
)
def test_it_starts_from_the_tokens_that_the_head_reads(name, settings, read):
    model = timm.create_model(name, img_size=(32, 48), depth=2, embed_dim=24, **settings).eval()
    inputs, attentions = images(2, 3, 32, 48), []
    for block in model.blocks:
        block.attn.qkv.weight.data *= 20
    found = maps_of(model, inputs, "attention_rollout")
    for block in model.blocks:
        block.attn.fused_attn = False
        block.attn.attn_drop.register_forward_hook(lambda *seen: attentions.append(seen[-1]))
    model(inputs)
    assert_close(found, on_pixels(rolled_out(attentions)[:, read].mean(1), inputs))


def text_model(family):
    """It cuts words into letters, so texts of as many words differ in their tokens."""
    cutter = Tokenizer(models.WordPiece({t: n for n, t in enumerate(["[UNK]", "a", "b", "##b"])}))
    cutter.pre_tokenizer = pre_tokenizers.Whitespace()
    cutter.post_processor = processors.TemplateProcessing("^ $A", special_tokens=[("^", 0)])
    sizes = {"hidden_size": 8, "intermediate_size": 8, "vocab_size": 4, "initializer_range": 0.5}
    config = transformers.AutoConfig.for_model(
        family, num_hidden_layers=2, num_attention_heads=4, num_key_value_heads=2, **sizes
    )
    model = transformers.AutoModelForSequenceClassification.from_config(config).eval()
    return model, transformers.PreTrainedTokenizerFast(tokenizer_object=cutter)


@pytest.mark.parametrize(("family", "read"), [("bert", 0), ("llama", -1)])
def test_sub_words_are_summed_into_words(family, read):
    (model, tokenizer), texts = text_model(family), ["a b a", "abb a b", "b b ab"]
    grid = {"explainers": ["attention_rollout"], "metrics": ["sparseness"], "batch_size": 3}
    found = xaudit.evaluate((model, tokenizer), texts, **grid).attributions["attention_rollout"]
    model.set_attn_implementation("eager")
    for text, values in zip(texts, found, strict=True):
        encoded = tokenizer(text, return_tensors="pt")
        attentions = model(encoded["input_ids"], output_attentions=True).attentions
        shares = rolled_out(attentions)[0, read, 1:]
        np.testing.assert_allclose(values, np.bincount(encoded.word_ids()[1:], shares), atol=1e-6)


def test_noise_on_a_text_is_the_same_beside_a_text_of_more_tokens():
    model, grid = text_model("bert"), {"explainers": ["vargrad"], "metrics": ["sparseness"]}
    alone, together = (
        xaudit.evaluate(model, texts, batch_size=2, **grid).attributions["vargrad"][0]
        for texts in (["a b a"], ["a b a", "abb abb b"])
    )
    np.testing.assert_allclose(together, alone, rtol=1e-3)
