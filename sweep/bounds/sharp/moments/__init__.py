"""The expectations over inputs that the sharp bound needs, from a quadrature rule or from closed forms."""
