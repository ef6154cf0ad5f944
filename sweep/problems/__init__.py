"""Learning problems: a kernel's Mercer modes, an input distribution and a target."""
