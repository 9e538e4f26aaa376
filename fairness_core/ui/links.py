"""The pages, in the order of the work."""

import streamlit as st

AUDIT_PAGES = {
    "data": ("Data", "table"),
    "tree": ("Fairness Tree", "account_tree"),
    "metrics": ("Metrics", "balance"),
    "tradeoffs": ("Trade-offs", "tune"),
    "mitigation": ("Mitigation", "build"),
    "explain": ("Explain", "troubleshoot"),
    "checks": ("Checks", "checklist"),
    "model_card": ("Model card", "badge"),
    "report": ("Report", "description"),
}
OTHER_PAGES = {
    "monitor": ("Monitor", "monitor_heart"),
    "content": ("Content review", "rate_review"),
}
PAGES = AUDIT_PAGES | OTHER_PAGES


def link_to(name: str, label: str) -> None:
    st.page_link(f"pages/{name}.py", label=label, icon=":material/arrow_forward:")


def go_to(name: str) -> None:
    st.switch_page(f"pages/{name}.py")
