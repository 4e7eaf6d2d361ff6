"""From a template to one page that holds its own style, scripts and data."""

from pathlib import Path
from typing import Any

import jinja2

from sentiment_lab.errors import UserError


def render(package: str, template: str, **values: Any) -> str:
    """Fill a template of the package's `templates` folder, escaping every value.

    It extends `base.html`, or `with_plots.html` if it draws any.
    """
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(each) for each in (package, __package__)]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["plotly"] = _plotly
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return environment.get_template(template).render(values)


def check_page_name(output: Path) -> None:
    """Refuse to write a page over something that is none."""
    if output.is_dir() or output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"'{output}' is not the name of a page. Name a file that ends in .html.")


def _plotly() -> str:
    from plotly.offline import get_plotlyjs  # a page without plots does not wait for it

    return get_plotlyjs()
