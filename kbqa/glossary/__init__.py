"""What a knowledge base was taught, as it is stored and as it applies to a question."""

ATTACHMENT = "glossary"
