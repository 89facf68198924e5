{{facts}}

# Stepwell keeps the keys above current. These two are yours.
learnings: []
assumptions: []
