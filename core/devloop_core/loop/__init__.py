"""The pure loop: `policy.next_effect` says what to do, `reducer.reduce` notes what happened."""
