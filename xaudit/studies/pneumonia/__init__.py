"""A study of pneumonia on children's chest X-rays: its data, its model, and its explanations."""

from xaudit.studies.pneumonia import data, explanations, model
from xaudit.studies.pneumonia.size import QUICK, Size
from xaudit.studies.study import Report, Study

__all__ = ["NEEDS", "QUICK", "Size", "reproduce"]

NEEDS = ["data/chest_xray/train", "data/chest_xray/test"]


def reproduce(study: Study[Size]) -> Report:
    report, config = Report("The pneumonia study"), study.preset("pneumonia_resnet18")
    data.audit(study, config, report)
    training = model.train(study, config, report)
    explanations.explain(study, config["test"], training.model, report)
    return report
