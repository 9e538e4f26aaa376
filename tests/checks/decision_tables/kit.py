"""Writing small DMN files."""

from xml.sax.saxutils import escape, quoteattr

NAMESPACE = "https://www.omg.org/spec/DMN/20191111/MODEL/"


def text(tag, content):
    return "" if content is None else f"<{tag}><text>{escape(content)}</text></{tag}>"


def table(inputs, outputs, rules, policy="UNIQUE", name="Result", aggregation=None):
    """An input is its expression, or (expression, allowed). An output is its name, or (name, allowed, default)."""
    parts = []
    for each in inputs:
        expression, allowed = (each, None) if isinstance(each, str) else each
        parts.append(f"<input>{text('inputExpression', expression)}{text('inputValues', allowed)}</input>")
    for each in outputs:
        title, allowed, default = (each, None, None) if isinstance(each, str) else each
        inner = text("outputValues", allowed) + text("defaultOutputEntry", default)
        parts.append(f"<output name={quoteattr(title)}>{inner}</output>")
    for rule in rules:
        cells = (
            text("inputEntry" if i < len(inputs) else "outputEntry", cell) for i, cell in enumerate(rule)
        )
        parts.append(f"<rule>{''.join(cells)}</rule>")
    how = f'hitPolicy="{policy}"' + (f' aggregation="{aggregation}"' if aggregation else "")
    return (
        f"<decision name={quoteattr(name)}><decisionTable {how}>{''.join(parts)}</decisionTable></decision>"
    )


def literal(name, expression):
    return f"<decision name={quoteattr(name)}>{text('literalExpression', expression)}</decision>"


def written(folder, *decisions, namespace=NAMESPACE, name="rules.dmn"):
    path = folder / name
    path.write_text(f'<definitions xmlns="{namespace}">{"".join(decisions)}</definitions>', encoding="utf-8")
    return path
