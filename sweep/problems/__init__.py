"""Learning problems, each made of a distribution of inputs, a kernel's Mercer modes on them, and a target."""
