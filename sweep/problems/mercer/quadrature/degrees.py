"""Proving from an expression's written form that it is a polynomial, which sampling it in float64 cannot do."""

import ast
from collections.abc import Callable
from math import inf

import numpy as np

from sweep.parsing.expression import Expression, is_constant


def polynomial_degree(expression: Expression) -> float:
    """Return an upper bound on the expression's degree in x, or infinity if it is not written as a polynomial."""
    return _degree(expression.tree, _degree_of_x)


def highest_frequency(expression: Expression) -> float:
    """Return a bound on the expression's frequencies j, or infinity unless it is built from cos jx and sin jx."""
    return _degree(expression.tree, _frequency)


def _degree(node: ast.expr, of_factor: Callable[[ast.expr], float]) -> float:
    """Return the degree of `node` as a polynomial. `of_factor` gives that of each part that is no sum or product."""
    if is_constant(node):
        return 0
    match node:
        case ast.UnaryOp(operand=operand):
            return _degree(operand, of_factor)
        case ast.BinOp(left, ast.Add() | ast.Sub(), right):
            return max(_degree(left, of_factor), _degree(right, of_factor))
        case ast.BinOp(left, ast.Mult(), right):
            return _degree(left, of_factor) + _degree(right, of_factor)
        case ast.BinOp(left, ast.Div(), right) if is_constant(right):
            return _degree(left, of_factor)
        case ast.BinOp(base, ast.Pow(), ast.Constant(float(power))) if power >= 1 and power.is_integer():
            return power * _degree(base, of_factor)
    return of_factor(node)


def _degree_of_x(node: ast.expr) -> float:
    return 1 if isinstance(node, ast.Name) else inf


def _frequency(node: ast.expr) -> float:
    """Return j if `node` is cos(jx + c) or sin(jx + c) for a whole number j, and otherwise infinity."""
    match node:
        case ast.Call(ast.Name("cos" | "sin"), [angle]) if _degree(angle, _degree_of_x) == 1:
            # The imaginary part at x = i is the slope, free of the round-off of any phase.
            slope = abs(float(Expression.of_node(angle)(np.array([1j]))[0].imag))
            return slope if slope.is_integer() else inf
    return inf
