"""Problems whose inputs are the rows of a user's table."""
