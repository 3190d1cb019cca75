---
# No entry is named after a task file, or Ansible would check it first, and refuse values that our own checks take.
argument_specs:
  variables:
    short_description: Create a project, job templates and surveys in AWX
    description: The role runs on the controller. It reaches AWX by the environment's C(CONTROLLER_HOST) and C(CONTROLLER_OAUTH_TOKEN).
    options:
      awx_project_url:
        description: The Git URL of your copy of this repository. It is required.
        type: str
      awx_project_branch:
        description: The branch or tag of that repository that AWX uses.
        type: str
        default: main
      awx_project_credential:
        description: The name of the source control credential in AWX, if the repository is private.
        type: str
      awx_inventory:
        description: The name of the cluster's inventory in AWX. It is required.
        type: str
      awx_credentials:
        description: The names of the credentials in AWX that every job gets, such as the hosts' SSH key and a vault password.
        type: list
        default: []
      awx_credential_types:
        description: Also create credential types for gcloud and Flux. Only a system administrator of AWX can do this.
        type: bool
        default: false
      awx_image:
        description: >-
          The execution environment image that you built from C(automation/execution-environment.yml). If unset, AWX uses its
          default image.
        type: str
      awx_organization:
        description: The AWX organization in which the project and the templates are created.
        type: str
        default: Default
      awx_name:
        description: The name of the AWX project, and the prefix of each template's name. Use a different one for each cluster.
        type: str
        default: kubemesh
