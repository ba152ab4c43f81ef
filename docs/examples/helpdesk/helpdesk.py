from agentkit import Shadow

TICKETS = {
    "T-1": "URGENT: a question about the logo",
    "T-2": "Our customers cannot pay",
    "T-3": "All of Monday's data is lost",
    "T-4": "An idea for the calendar",
    "T-5": "Urgent, we cannot sign in",
    "T-6": "Please change my name, urgently",
    "T-7": "I cannot find the dark theme",
}


def is_urgent(subject):
    return "urgent" in subject.lower()


with Shadow(output="results.jsonl", keep_state=True) as shadow:
    for ticket, subject in TICKETS.items():
        urgent = is_urgent(subject)
        state = {"subject": subject, "plan": "paid"}
        shadow.observe("ticket-urgency", state, {"urgent": urgent}, id=ticket)
