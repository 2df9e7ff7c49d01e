"""A study of hate speech in English, Hindi and Hinglish: orders of training, and top words."""

from xaudit.studies.hate_speech import accuracy, magnitudes, top_words
from xaudit.studies.hate_speech.design import QUICK, Size, runs
from xaudit.studies.hate_speech.posts import NEEDS, prepare
from xaudit.studies.study import Report, Study

__all__ = ["NEEDS", "QUICK", "Size", "reproduce"]


def reproduce(study: Study[Size]) -> Report:
    report = Report("The hate-speech study")
    files = prepare(study, report)
    predictions, words = runs(study, files)
    accuracy.report_on(predictions, report)
    top_words.report_on(words, report)
    magnitudes.report_on(words, report)
    return report
