"""Training with Lightning. It takes seconds to import, so only what trains imports this package."""
