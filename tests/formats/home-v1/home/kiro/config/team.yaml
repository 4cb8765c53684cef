rules:
  - {id: team.ship, tier: confirm, reason: It publishes., program: ship}
