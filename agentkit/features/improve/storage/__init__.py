"""How every write happens: sealed documents, one lock, one journaled transaction."""
