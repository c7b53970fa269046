"""Routes and schemas: parse, call one function, shape the reply."""
