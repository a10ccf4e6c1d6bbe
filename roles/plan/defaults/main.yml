---
plan_purpose: plan
plan_output: ""
plan_update: []
