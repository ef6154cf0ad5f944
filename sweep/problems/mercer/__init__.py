"""Problems whose Mercer basis is known in closed form."""
