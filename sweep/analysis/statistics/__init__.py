"""The statistics of each error over trials, and the choice of the error by which settings are ranked."""
