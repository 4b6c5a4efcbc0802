"""The default method: a regularised additive logistic model with interaction rules, stacked with naive Bayes.

`fit.py` takes these steps in order:

    rows/        merge the sample's equal rows, weight them, and split them into training and held-out rows
    features/    cut each column into cells, and define basis functions, rules and tokens on them
    stages/      on each split, fit naive Bayes, then a logistic regression, then rounds of rules
    validation/  stack the stages on the held-out rows, and choose among the stacks, `plain` and the base rate
    assembly/    add the chosen stack up into lookup tables

`solvers/` holds the numerical methods, which know nothing of columns. docs/auto.md describes the method.

Rules are picked by sums in single precision, so a change in the order or type of arithmetic can change the model.
"""
