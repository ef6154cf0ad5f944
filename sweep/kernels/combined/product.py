"""The product of kernels."""

from math import inf, log, prod

import numpy as np

from sweep.arrays import Array
from sweep.kernels.base import GaussianForm
from sweep.kernels.combined.base import CombinedKernel
from sweep.kernels.zonal.space import Space
from sweep.kernels.zonal.spectra import integrated_spectrum


class Product(CombinedKernel):
    """The kernel K₁(x, x′) · K₂(x, x′) · …, where K₁, K₂, … are the `terms`."""

    name = "product"
    position = 10
    operation = np.multiply

    @property
    def gaussian_form(self) -> GaussianForm | None:
        forms = [term.gaussian_form for term in self.terms if term.gaussian_form is not None]
        if len(forms) < len(self.terms):
            return None
        return GaussianForm(peak=self.scale * prod(form.peak for form in forms), rate=sum(form.rate for form in forms))

    def max_rank(self, columns: int) -> float:
        return prod(term.max_rank(columns) for term in self.terms)

    def zonal_spectrum(self, space: Space, degrees: Array) -> Array:
        # The term with the longest power series gives a spectrum, which each of the others multiplies.
        first, *others = sorted(self.terms, key=lambda term: -term.series_degree(space))
        if any(term.series_degree(space) == inf for term in others):
            return integrated_spectrum(self, space, degrees)
        spectrum = first.zonal_spectrum(space, degrees)
        for term in others:
            spectrum = term.multiply_spectrum(spectrum, space)
        return spectrum + log(self.scale)

    def spare_degrees(self, space: Space) -> int:
        multipliers = sorted(term.series_degree(space) for term in self.terms)[:-1]
        return super().spare_degrees(space) + int(sum(degree for degree in multipliers if degree < inf))

    def series_degree(self, space: Space) -> float:
        return sum(term.series_degree(space) for term in self.terms)

    def multiply_spectrum(self, spectrum: Array, space: Space) -> Array:
        for term in self.terms:
            spectrum = term.multiply_spectrum(spectrum, space)
        return spectrum + log(self.scale)
