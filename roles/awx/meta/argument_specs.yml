---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  variables:
    short_description: Create a project, job templates and surveys in AWX
    description: Runs on the controller. C(CONTROLLER_HOST) and C(CONTROLLER_OAUTH_TOKEN) in the environment say where.
    options:
      awx_project_url:
        description: The Git address of your copy of this repository. Required.
        type: str
      awx_project_branch:
        description: Its branch or tag.
        type: str
        default: main
      awx_project_credential:
        description: The source control credential in AWX, for a private repository.
        type: str
      awx_inventory:
        description: The cluster's inventory in AWX. Required.
        type: str
      awx_credentials:
        description: The credentials in AWX that every job gets, such as the hosts' SSH key and a vault password.
        type: list
        default: []
      awx_credential_types:
        description: Also create credential types for gcloud and Flux. That takes a system administrator.
        type: bool
        default: false
      awx_image:
        description: The image built from C(automation/execution-environment.yml). Unset, AWX's default is used.
        type: str
      awx_organization:
        description: The organization that holds all of it.
        type: str
        default: Default
      awx_name:
        description: The name of the project, and the start of each template's. Give each cluster its own.
        type: str
        default: kubemesh
