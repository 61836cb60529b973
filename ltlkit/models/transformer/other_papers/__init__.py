"""Networks and parts that only the studies of other papers use: Horn rules, stories and text."""
