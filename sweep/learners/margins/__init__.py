"""The learners that fit only the signs of the labels: the support vector machine and the perceptron."""

from sweep.learners.margins.hinge import Hinge
from sweep.learners.margins.perceptron import Perceptron

__all__ = ["Hinge", "Perceptron"]
