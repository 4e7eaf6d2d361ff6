"""From YAML files and overrides to checked settings: the code that knows Hydra."""
