"""The exact test error of kernel ridge regression on a given draw of inputs. `solver.solve` is the entry point.

The files here share the symbols of `docs/bounds.md`. The kernel has M orthonormal modes ψ_k with eigenvalues λ_k, which
are the diagonal of Λ. The target f has the coefficients γ on those modes, and a tail of norm t outside their span. At N
inputs X the modes form the M × N matrix Ψ. With the ridge λ,

    G = ΨΨᵀ/N                 is the Gram matrix, whose expectation is I
    tE = Ψ·tail(X)/N          holds the sample mean of each mode times the tail, whose expectation is 0
    B = (G + λΛ⁻¹)⁻¹
    w = λΛ⁻¹γ − tE
    v = Bw                    is the miss: γ less the coefficients of the fit to noiseless labels

The bias is then t² + ‖v‖², and the variance per unit noise is Tr[BGB]/N. A sample is one training set: the first N
inputs of one trial. `docs/numerics.md` describes the routes by which a cell is solved.
"""
