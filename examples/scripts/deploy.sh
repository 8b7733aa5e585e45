#!/bin/sh
# Exits unless a person selects a target environment and approves the deployment.
set -e
target=$(yourturn ask "Where should this build go?" --button Staging --button Production)
yourturn ask "Deploy to $target" --approval
echo "Deploying to $target"
