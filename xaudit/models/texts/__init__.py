"""Models of texts: a BiLSTM that the harness trains, transformers, and functions of strings."""
