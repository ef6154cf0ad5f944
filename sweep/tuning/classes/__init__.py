"""What differs in a search whose target is classes: how it reads them, and how it judges a model."""
