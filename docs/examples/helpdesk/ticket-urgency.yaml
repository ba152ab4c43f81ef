description: Is a support ticket urgent?
state:
  subject: text
  plan: [free, paid]
questions:
  urgent:
    ask: Does this ticket need an answer within the hour?
    yes: Customers cannot work or pay, or their data is lost.
    no: A question, an idea, or a change that can wait.
