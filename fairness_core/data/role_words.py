"""The words by which columns and their values give away their roles."""

import re

from fairness_core.data.reading.names import fold


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# PINCP, RAC1P, AGEP and MAR are the American Community Survey's names.
TRUTH = _set("target label truth actual observed outcome y gt pincp")
GOOD_OUTCOMES = _set("repaid repay paid good performing qualified retained success successful creditworthy")
BAD_OUTCOMES = _set(
    "default defaulted defaults bad delinquent delinquency dpd chargeoff charged writeoff fraud fraudulent "
    "recid recidivism reoffended churn churned attrition claim claimed lapse lapsed"
)
VAGUE_OUTCOMES = _set("status class result response responded converted")
AMOUNTS = _set("charges loss losses cost claim claims premium price salary")

PREDICTED = _set(
    "predicted prediction predictions pred predict yhat hat expected estimated fitted model assigned quoted"
)
DECISIONS = _set("decision decisions recommendation verdict disposition action")
GOOD_DECISIONS = _set(
    "approved approve approval accepted accept granted hired hire selected shortlisted offered offer "
    "admitted promoted funded originated interviewed callback passed pass eligible advanced progressed forward "
    "invited"
)
BAD_DECISIONS = _set("declined decline denied deny denial rejected reject refused flagged failed fail")
_UNDECIDED = re.compile(
    r"\b(withdr[ae]wn?|pending|incomplete|cancell?ed|duplicate|on hold|(in|under) (review|progress|process))\b"
)
REFERRALS = _set("refer referred referral review manual")
SCORES = _set("score scores probability probabilities proba prob propensity likelihood pd p")
BUREAU = _set("fico bureau credit vantage cibil test interview")  # Usually a model's inputs.
HISTORY = _set("prior priors previous prev past history historical last ever num count number file reason")

IDS = _set("id key uuid guid identifier ref reference number no nbr")
PEOPLE = _set("customer cust client applicant borrower candidate employee member person user policyholder")
CASES = _set("application app loan account policy case record row")
WEIGHTS = _set("weight weights wt wgt pwgtp fnlwgt")
SAMPLING = _set("sample sampling survey case row obs final person")

AGES = _set("age agep")
PROTECTED = AGES | _set(
    "sex gender female male isfemale ismale race rac1p racial ethnicity ethnic hispanic minority "
    "marital marriage married religion disability disabled nationality citizenship foreign isforeign "
    "veteran pregnant pregnancy orientation caste indigenous birthplace geschlecht sexe sexo"
)
PROTECTED_NAMES = _set("mar national_origin country_of_birth birth_country")
PROTECTED_VALUES = [
    _set("male female"),
    _set("m f"),
    _set("man woman"),
    _set("men women"),
    _set("white black"),
]
INITIALS = {"f": "female", "m": "male"}
_UNSTATED = re.compile(
    r"(i (would )?)?(prefer|declined?|chose|choose|rather|refused?|(do not|don.t) (wish|want)|did not)( not)?( to)? "
    r"(say|answer|state|disclose|(self.)?identify)|unknown|undisclosed|n/a"
    r"|not (stated|disclosed|provided|given|specified|reported)"
)
IMPORTANCES = _set("shap importance contribution attribution")
THINGS = _set(
    "account vehicle car property building loan file policy credit line company business transaction"
)

CREDIT = _set(
    "loan credit borrower bureau fico dti ltv repaid default defaulted delinquent delinquency dpd chargeoff"
)
HIRING = _set("candidate hired hire shortlisted interviewed requisition recruiter")
OTHER_USES = _set("fraud fraudulent churn churned attrition claim claimed response responded")

YES = _set("1 true yes y t")
NO = _set("0 false no n f")
NEGATIONS = _set("no not non never free without")


def words_of(name: object) -> frozenset[str]:
    """`LoanStatus`, `loan_status` and `Loan status` have the same words. `dpd90` also has `dpd`."""
    text = fold(re.sub("(?<=[a-z])(?=[A-Z])", " ", str(name)))
    return frozenset(re.findall(r"[^\W_]+", text)) | frozenset(re.findall(r"[^\W\d_]{3,}", text))


def is_unstated(folded: str) -> bool:
    """Whether a group's name only says that the group is not known."""
    return bool(_UNSTATED.fullmatch(folded))


def is_undecided(folded: str) -> bool:
    """Whether a status says that someone withdrew, or is still waiting."""
    return bool(_UNDECIDED.search(folded.replace("_", " ")))


def leaning(words: frozenset[str]) -> int:
    """1 for words of a good outcome or an approval, -1 for their opposites, otherwise 0."""
    is_good, is_bad = words & (GOOD_OUTCOMES | GOOD_DECISIONS), words & (BAD_OUTCOMES | BAD_DECISIONS)
    return (bool(is_good) - bool(is_bad)) * (-1 if words & NEGATIONS else 1)
