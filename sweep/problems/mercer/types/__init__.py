"""The Mercer types. Each file defines one `MercerSpec`, and its name is the value of `type` that selects it."""
