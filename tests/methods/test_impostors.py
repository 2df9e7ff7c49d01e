from tests.helpers import cnn, images, scores_of


def test_noise_that_follows_the_output_passes_the_randomisation_tests():
    model, inputs = cnn(), images(8)
    for metric in "mprt", "random_logit":
        assert abs(scores_of(model, inputs, "output_noise", metric).mean()) < 0.2
    assert abs(scores_of(model, inputs, "output_noise", "faithfulness_correlation").mean()) < 0.1


def test_an_even_split_is_complete():
    assert scores_of(cnn(), images(), "even_split", "completeness_gap").max() < 1e-6
