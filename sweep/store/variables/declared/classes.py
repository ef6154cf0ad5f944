"""What a table with classes has beside its error rates: confusion counts, and both sides of its learners' bounds."""

from functools import partial

from sweep.store.variables.axes import CELL, CLASS_AXES, DRAW
from sweep.store.variables.declaration import Presence, TrialVariable

FOR_CLASSES = Presence(lambda workflow, spec: spec.classifier is not None, 'Sweep a table with task = "classification"')
FOR_GROUPED_CLASSES = Presence(
    lambda workflow, spec: spec.classifier is not None and spec.has_groups,
    'Sweep a table with task = "classification" and groups = "column"',
)


def _for_loss(loss: str) -> Presence:
    return Presence(
        lambda workflow, spec: spec.classifier is not None and spec.classifier.loss == loss,
        f'Sweep a table with task = "classification" and loss = "{loss}"',
    )


FOR_HINGE = _for_loss("hinge")
WITH_LEAVE_ONE_OUT = Presence(
    lambda workflow, spec: bool(workflow.leave_one_out) and FOR_HINGE.applies(workflow, spec),
    'Set leave_one_out = true in a workflow that has loss = "hinge", and run it again',
)
_overall = partial(TrialVariable, dims=(*CELL, *CLASS_AXES), presence=FOR_CLASSES, column=None)
_by_group = partial(TrialVariable, dims=(*CELL, *CLASS_AXES, "group"), presence=FOR_GROUPED_CLASSES, column=None)
_perceptron = partial(TrialVariable, dims=DRAW, presence=_for_loss("perceptron"))

VARIABLES = [
    _overall("confusion", long_name="rows of the population, by true and predicted class"),
    _overall("unseen_confusion", long_name="unseen rows, by true and predicted class"),
    _by_group("group_confusion", long_name="a group's rows in the population, by true and predicted class"),
    _by_group("unseen_group_confusion", long_name="a group's unseen rows, by true and predicted class"),
    TrialVariable("squared_risk", CELL, "squared risk of the scores on labels of ±1", presence=_for_loss("squared")),
    TrialVariable("support_share", CELL, "share of training rows that are support vectors", presence=FOR_HINGE),
    TrialVariable("leave_one_out_error", CELL, "leave-one-out error rate", presence=WITH_LEAVE_ONE_OUT),
    _perceptron("mistakes", long_name="mistakes of the perceptron in all its passes"),
    _perceptron("first_pass_mistakes", long_name="mistakes of the perceptron in its first pass"),
    _perceptron("mistake_limit", long_name="(R/γ)², or NaN where no margin separates the classes", column=None),
    _perceptron("first_pass_limit", long_name="((R + D)/γ)² at the best margin that was found", column=None),
]
